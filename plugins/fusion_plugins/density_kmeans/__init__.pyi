from .estimator import DensityKMeans as DensityKMeans
