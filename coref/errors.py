"""The errors that a user can cause, and mend."""


class CorefsweepError(Exception):
    """A mistake in the input. The message names the cause and, where it can, the fix."""


class CorpusError(CorefsweepError):
    """A corpus is missing, unreadable or unfit for the job."""


class ModelError(CorefsweepError):
    """A model or an encoder is missing, unreadable or unfit for the job."""


class SettingsError(CorefsweepError):
    """A setting, a flag or a spec is invalid."""


class AnswerError(CorefsweepError):
    """An answer does not fit its question."""


class StrategyError(CorefsweepError):
    """A strategy cannot be found, or broke its contract."""


class AnnotatorError(CorefsweepError):
    """An endpoint or a program that annotates cannot be used, or broke its contract."""
