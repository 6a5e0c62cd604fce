#!/usr/bin/env python3
from support.cli import main

if __name__ == "__main__":
    main()
