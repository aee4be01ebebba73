"""The `earlyrisk` command."""


def main() -> None:
    from earlyrisk.cli.app import run_app

    run_app()
