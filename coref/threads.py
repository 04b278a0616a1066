"""One torch thread, for results that repeat."""


def use_one_thread() -> None:
    """The thread count changes rounding, and a sweep's actors have one by default."""
    import torch

    torch.set_num_threads(1)
