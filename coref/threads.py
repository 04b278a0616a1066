"""One torch thread, for results that repeat."""


def use_one_thread() -> None:
    """Give torch one thread, as a sweep's actors have, since the number changes rounding."""
    import torch

    torch.set_num_threads(1)
