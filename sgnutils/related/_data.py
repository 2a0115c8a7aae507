"""Outside data, which is never shipped."""


class DataUnavailable(OSError):
    pass
