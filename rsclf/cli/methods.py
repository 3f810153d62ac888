import click


@click.command()
def methods() -> None:
    raise NotImplementedError
