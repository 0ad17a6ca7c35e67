"""Going."""


def check_csv_values(*arguments: object) -> None:
    """Going."""


check_csv_labels = check_csv_values
