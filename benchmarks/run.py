"""Every benchmark module's rows, in one table."""

from importlib import import_module
from pathlib import Path

from harness import main

if __name__ == "__main__":
    modules = [import_module(path.stem) for path in sorted(Path(__file__).parent.glob("*.py"))]
    main(row for module in modules if hasattr(module, "rows") for row in module.rows())
