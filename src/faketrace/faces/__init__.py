"""Finding, landmarking, cropping and tracking faces."""
