"""What the compiled SVM and LS-SVM solvers share."""
