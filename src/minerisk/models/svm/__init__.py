"""The two papers' classifiers: the SVM and the least-squares SVM."""
