SUPPORTED: tuple[str, ...]
LEVEL: str
