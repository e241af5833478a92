"""Reading code as code: what a text says, whatever its layout and spelling."""
