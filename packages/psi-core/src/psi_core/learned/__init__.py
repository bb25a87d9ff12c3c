"""What the packages that unwrap with a network share. Nothing here needs torch."""
