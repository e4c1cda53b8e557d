"""The SVM's dual problem, and the algorithms that solve it."""
