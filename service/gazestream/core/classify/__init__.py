"""From clean gaze to a prediction: words, their MinHash signature and the SVM's decision."""
