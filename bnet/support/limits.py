"""Limits on what bnet reads. Input past one is refused before the work is done."""

FILE_BYTES = 64 * 2**20  # after any gzip is expanded
NESTING = 200  # levels of mappings, lists or blocks
VALUES = 8_000_000  # in a YAML document, counting an alias as all that it stands for
PART_NESTING = 20  # levels of parts within parts
PART_CHARACTERS = 200_000_000  # of a model with its instances written out, counted generously
ELEMENTS = 5_000_000  # in an XML document
EXPRESSION_LENGTH = 20_000  # characters, which a regression on 500 parents needs
NUMERAL_LENGTH = 2_000  # characters of one number
EXPRESSION_NESTING = 50  # levels of brackets
NUMBER_DIGITS = 1_000  # above or below the line of an exact fraction
VARIABLES = 1_000_000  # counting each copy of a repeated node, unless it is a leaf of plain parents
COPIES = 100_000_000  # of a repeated leaf of plain parents, whose findings can be counts
LISTED = 5_000_000  # variables, in a job that takes them one by one
GATE_INPUTS = 100_000  # of one formula, counting each copy
QUANTITY_INPUTS = 10_000  # of one formula that involves a quantity, counting each copy
LINKS = 5_000_000  # from parent to child, counting each copy
TABLE_ENTRIES = 50_000_000  # in all the tables of a network together
DECISIONS = 1_000
POLICY_ENTRIES = 5_000_000  # a decision's options, times the cases of what bears on it
BINS = 100_000  # of a numeric node
FORMULA_ENTRIES = 1_000_000  # in one step of a formula, in one decision, or summed in a density
SUMMANDS = 10_000  # in a compound, on average over the cases that are drawn
LINE_LENGTH = 16 * 2**20  # characters, in a file of cases
WORKBOOK_BYTES = 2 * 2**30  # of a zipped workbook, once expanded
SHEET_ENTRIES = 1_000_000  # of all the tables that are written to a workbook
LEARNED_COLUMNS = 5_000  # that `learn` takes
LEARNED_STATES = 1_000  # that a node takes from a column, as values or bins
CHECKED_NODES = 500  # that are observed, in a graph whose every pair is to be tested
PROBLEMS = 200  # reported from one file

# The limits on an explorer's page that works offline.
PAGE_VARIABLES = 5_000  # counting each copy, unless it is a leaf of plain parents
PAGE_ENTRIES = 20_000_000  # in all its tables
PAGE_WORK = 50_000_000  # multiplications, for every marginal
PAGE_COVARIANCES = 2_000_000  # of linked Gaussian quantities, in all their parents' cases
PAGE_CASES = 2_000  # of the discrete parents of such quantities
PAGE_BYTES = 15 * 2**20  # so that the page can still be sent by e-mail

REQUEST_BYTES = 2**20  # in one request to the explorer's server
