"""What the commands do: files in, result folders out."""
