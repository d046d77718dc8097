from .estimator import FrameClassifier as FrameClassifier
