"""The names of the columns that grading adds to a table."""

LIKELY, ACTION = "likely_grade", "action_grade"
FLAGS, REASONS, SIMILAR, CAUTIONS = "flags", "reasons", "similar_cases", "cautions"
SENTENCE_COLUMNS = (FLAGS, REASONS, SIMILAR, CAUTIONS)
SEPARATOR = " | "
"""Between the sentences in one cell. In many countries, Excel would split a CSV at semicolons."""
PROBABILITY_PREFIX = "p_"
TREATMENT, TREATMENT_OPTIONS, TREATMENT_COST = "treatment", "treatment_options", "treatment_cost"
TREATED_PREFIX, TREATED_GRADE = "treated_", "treated_grade"


def probability_column(grade: str) -> str:
    return PROBABILITY_PREFIX + grade
