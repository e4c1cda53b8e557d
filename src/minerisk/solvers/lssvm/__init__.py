"""The least-squares SVM's linear system, and its cross-validation in closed form."""
