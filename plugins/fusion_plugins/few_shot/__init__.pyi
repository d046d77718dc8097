from .estimator import FewShotDiagnoser as FewShotDiagnoser
