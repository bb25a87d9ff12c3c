"""`slim` with a plain FPN."""

model = dict(neck=[dict(type="FPN", in_channels=[128, 256], out_channels=64, num_outs=3, norm_cfg=dict(type="BN"))])
