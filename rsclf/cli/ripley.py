import click


@click.command()
def ripley() -> None:
    raise NotImplementedError
