import click


@click.command()
def check() -> None:
    raise NotImplementedError
