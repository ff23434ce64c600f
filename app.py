"""Start the web app, as the `sparkui` command does."""

from sparkui.cli import main

if __name__ == "__main__":
    main()
