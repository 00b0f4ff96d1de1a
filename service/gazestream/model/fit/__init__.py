"""The steps of training: signatures, the SVM, its calibration, and when to abstain."""
