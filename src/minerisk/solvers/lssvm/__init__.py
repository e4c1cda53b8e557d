"""The least-squares SVM's linear system, and its cross-validation by shared factorisations."""
