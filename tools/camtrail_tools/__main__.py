from camtrail_tools.main import main

main()
