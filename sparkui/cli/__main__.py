from sparkui.cli import main

main()
