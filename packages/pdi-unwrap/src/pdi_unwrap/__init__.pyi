from .unwrapping import predict, unwrap

__all__ = ["predict", "unwrap"]
