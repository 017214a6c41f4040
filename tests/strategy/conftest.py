from prediction.conftest import plan, study

__all__ = ["plan", "study"]
