from benchdnn_py.cli import main

main()
