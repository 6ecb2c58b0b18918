/* The compiled core of bnet: exact inference in a network of tables, by variable elimination, and
 * in a linear Gaussian one; and the search for a network's links in data.
 *
 * This header is its whole interface. Only integers and arrays cross it. Every function checks the
 * numbers that it is given, throws nothing, and may be called from several threads at once.
 */
#ifndef BNET_H
#define BNET_H

#include <stdint.h>

#ifdef _WIN32
#define BNET_API __declspec(dllexport)
#else
#define BNET_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum bnet_status {
    BNET_DONE,
    BNET_DONE_IN_LOGS, /* the outputs are logarithms */
    BNET_IMPOSSIBLE,   /* the evidence has probability 0 */
    BNET_TOO_LARGE,    /* past the limits; the monitor says what it would take */
    BNET_NO_MEMORY,
    BNET_NEEDS_LOGS,    /* call bnet_set_logs, and ask again */
    BNET_NEEDS_MONITOR, /* the job is long: ask again with a monitor */
    BNET_STOPPED,       /* by the monitor */
    BNET_INVALID,       /* a fault of the caller's */
    BNET_IMPRECISE      /* floats have too few digits for the answer */
};

/* Choices that the core otherwise makes by cost. Tests force them, to take small networks down the
 * paths of large ones. */
enum bnet_mode {
    BNET_IN_LOGS = 1,
    BNET_AS_IF_LARGE = 2, /* search for orders, partition marginals, tile steps, use threads */
    BNET_ROWS_TOGETHER = 4,
    BNET_ROWS_APART = 8,
    BNET_NO_AVX512 = 16,
    BNET_NO_AVX2 = 32
};

/* A question is an array of integers:
 *
 *   task, flags,
 *   how many variables are observed, forced, weighted, joint, each and best,
 *   those six lists of variables,
 *   the states of the observed ones, and of the forced ones.
 *
 * A forced variable is cut from its parents. The weights come in an array of their own: one from 0
 * to 1 for each state of each weighted variable. Outputs lie end to end, last axis fastest. */
enum bnet_task {
    BNET_POSTERIOR, /* P(joint | e), and then P(v, joint | e) for each v */
    BNET_JOINT,     /* P(joint, e), and then P(v, joint, e) for each v */
    BNET_GRADIENT,  /* P(joint | e), and then for each v the derivative of P(joint, e) by v's table,
                     over P(e). Its axes are the table's, then any other joint ones. */
    BNET_EXPLANATION, /* the maximum of P(best, e) */
    BNET_SAMPLE,
    BNET_REVISION,
    BNET_COUNTS
};

enum bnet_flag {
    BNET_FOR_FRACTIONS = 1, /* the plan will be run in fractions, which take more time and room */
    BNET_WANTS_LOGS = 2     /* even the rarest entry must keep its digits */
};

typedef struct bnet_network bnet_network;

typedef struct {
    double memory; /* bytes */
    double work;   /* multiplications */
    int32_t threads;
    int32_t mode;
} bnet_limits;

typedef struct {
    /* Called from the caller's thread, some 20 times a second. Any answer but 0 stops the job. */
    int32_t (*progress)(double share_done);
    double work, memory; /* set with BNET_TOO_LARGE */
} bnet_monitor;

/* Many cases, each with the question's evidence too. */
typedef struct {
    int64_t rows;
    int32_t columns;
    const int32_t* variables; /* of the columns */
    const int32_t* states;    /* column by column, with -1 for a blank */
} bnet_cases;

/* States that the core chooses: a line for each variable of the network, and in it a signed integer
 * of `bytes` bytes for each case. Those that are known, or that no finding depends on, are left. */
typedef struct {
    int64_t cases;
    int32_t bytes;
    void* states;
    const double* points; /* for a sample: a random number from 0 to 1 for each case */
} bnet_choices;

/* `parents` has each variable's in turn, as many as its count. A table has the last
 * parent's axis before the variable's own, and must outlive the network. `lossy` says that some
 * entries underflowed on their way here, so that only the logarithms are whole. */
BNET_API int32_t bnet_open(int32_t variables, const int32_t* states, const int32_t* parent_counts,
                           const int32_t* parents, const double* const* tables, int32_t lossy,
                           const bnet_limits* limits, bnet_network** network);
BNET_API void bnet_close(bnet_network* network);
BNET_API void bnet_set_logs(bnet_network* network, const double* const* tables);

/* The functions below take the same first four arguments. The monitor may be null. */

/* Marks with 1 the variables whose tables the question can depend on. */
BNET_API int32_t bnet_ancestors(const bnet_network* network, const int32_t* question,
                                const double* weights, bnet_monitor* monitor, uint8_t* marks);

/* The plans, as described in describe.h. `size` comes in as the room, and goes out as the need. */
BNET_API int32_t bnet_describe(const bnet_network* network, const int32_t* question,
                               const double* weights, bnet_monitor* monitor, double* numbers,
                               int64_t* size);

/* For BNET_POSTERIOR, BNET_JOINT and BNET_GRADIENT. */
BNET_API int32_t bnet_solve(const bnet_network* network, const int32_t* question,
                            const double* weights, bnet_monitor* monitor, double* outputs,
                            int64_t size);

/* For BNET_EXPLANATION and BNET_SAMPLE. `log_total` is the logarithm of the maximum, or of P(e). */
BNET_API int32_t bnet_choose(const bnet_network* network, const int32_t* question,
                             const double* weights, bnet_monitor* monitor,
                             const bnet_choices* choices, double* log_total);

/* For BNET_REVISION: log P(joint, e) at first, and after each change. A change gives one of the
 * weighted variables the next of the new weights. It is too large if separate queries are cheaper.
 */
BNET_API int32_t bnet_revise(const bnet_network* network, const int32_t* question,
                             const double* weights, bnet_monitor* monitor, int64_t changes,
                             const int32_t* variables, const double* new_weights, double* outputs);

/* For BNET_POSTERIOR, each row's P(joint | e), which is NaN if the row is impossible. For
 * BNET_JOINT, each row's log P(e). */
BNET_API int32_t bnet_score(const bnet_network* network, const int32_t* question,
                            const double* weights, bnet_monitor* monitor, const bnet_cases* cases,
                            double* outputs);

/* For BNET_COUNTS: each row's log P(e), and the derivative of their weighted sum by every table.
 * A row adds nothing to the table of a variable that it observes neither at nor below. */
BNET_API int32_t bnet_count(const bnet_network* network, const int32_t* question,
                            const double* weights, bnet_monitor* monitor, const bnet_cases* cases,
                            const double* row_weights, double* logs, double* gradient);

/* For BNET_SAMPLE: draws the blanks of each row. */
BNET_API int32_t bnet_impute(const bnet_network* network, const int32_t* question,
                             const double* weights, bnet_monitor* monitor, const bnet_cases* cases,
                             const bnet_choices* choices);

/* A dynamic network is given as two slices of time. The variables before `first_later` make up the
 * first step, with all that is not repeated. The next ones make up any later step, and have the
 * first step's for parents in the step before. The last two have one state and no real table. Their
 * parents are the variables that cross to the next step, in the first slice and in the second. */
enum bnet_slice { BNET_TIMELESS, BNET_FIRST, BNET_LATER };

/* A variable's state at each step or, if it is timeless, in each sequence. */
typedef struct {
    void* states;
    int32_t bytes; /* of each: 1 or 4 */
    int32_t slice; /* a bnet_slice */
} bnet_column;

typedef struct {
    int64_t sequences;
    const int64_t* starts;      /* each sequence's first row, and then the number of rows */
    const bnet_column* columns; /* by variable: read if it is observed or forced, written if best */
    const double* weights;      /* of each sequence, for BNET_COUNTS */
    double* logs;               /* gets each sequence's log P(e), or the log of its maximum */
    int64_t* possible_steps;    /* gets, if that is -infinity, how many steps were possible */
    double* outputs;
    int32_t first_later;
} bnet_chain;

/* Follows sequences step by step. The question's own states are not read. `each` has a target in
 * both slices. Its row of outputs for a step is its posterior given all the evidence
 * (BNET_POSTERIOR), or the evidence so far (BNET_JOINT, which needs no target). For BNET_COUNTS,
 * the derivatives of the weighted logs by the tables of `each` are the outputs. For
 * BNET_EXPLANATION, `best` must have all the variables that cross. */
BNET_API int32_t bnet_follow(const bnet_network* network, const int32_t* question,
                             const double* weights, bnet_monitor* monitor, const bnet_chain* chain);

/* Draws each state that is -1 from its table, for `each` variable in turn, parents first. Such a
 * variable takes a number from `next_point(source)` for every case, whether it is blank or not. */
BNET_API int32_t bnet_forward_sample(const bnet_network* network, const int32_t* question,
                                     const double* weights, bnet_monitor* monitor,
                                     const bnet_choices* choices, double (*next_point)(void*),
                                     void* source);

/* Draws `count` tables. Each row is from the Dirichlet distribution of that row of `alpha`. */
BNET_API int32_t bnet_dirichlet(const double* alpha, uint64_t rows, uint64_t columns,
                                uint64_t count, uint64_t seed, double* tables);

/* Variables that are each a linear function of earlier ones, plus normal noise whose sd may be 0.
 * An item is one row of numbers, under one case of the equations. */
typedef struct {
    int64_t variables, parameter_count, cases, rows, items;
    double most_work, most_memory;
    const int64_t* starts;    /* where each variable's parents start, and where the last ones end */
    const int32_t* parents;   /* all different, and all before their child */
    const double* parameters; /* runs of an intercept, an sd, and a slope for each parent */
    const int64_t* offsets;   /* by case and variable: its run, or -1 if its number is just given */
    const int64_t *case_of, *row_of; /* by item */
    const double* numbers;           /* by row and variable, with NaN for an unknown */
} bnet_system;

/* What is asked of a system. `noise` and the arrays after it have a row for each item. */
typedef struct {
    int64_t count, pairs, parts;
    const int32_t* variables; /* that are asked for */
    const int32_t* after;   /* how many of the system's variables each answer uses, never falling */
    const int32_t* paired;  /* two positions in `variables` for each covariance */
    const int32_t* part_of; /* by variable: the column of `logs` that its density counts in */
    const double* noise;    /* if not null, standard normals by variable: the means are a draw */
    double* logs;           /* gets the log-density of the known numbers */
    double* certain;        /* gets how many of those followed exactly from the ones before */
    double *means, *sds, *covariances;
} bnet_moments;

BNET_API int32_t bnet_condition(const bnet_system* system, const bnet_moments* moments,
                                bnet_monitor* monitor);

/* `ends` has the lower ends of some intervals, and then their upper ends. Each lower end becomes
 * the logarithm of its interval's probability under the standard normal. */
BNET_API void bnet_normal_masses(int64_t count, double* ends);

enum bnet_criterion { BNET_LIKELIHOOD, BNET_AIC, BNET_BIC, BNET_BDEU, BNET_K2 };
enum bnet_link { BNET_FORBIDDEN, BNET_ALLOWED, BNET_REQUIRED };

/* Rows to learn from, and how a column's parents are scored. families.h says what blanks do. */
typedef struct {
    int64_t rows;
    int32_t columns;
    const int32_t* sizes;  /* each column's number of states, below 65,535 */
    const int32_t* states; /* column by column, with -1 for a blank */
    const double* weights;
    /* A measurement has one state, and a place above 0 in each row of `numbers`. Other columns have
     * the place 0, at which each row has a 1. The numbers are standardised, with 0 for a blank. */
    const int32_t* places;
    const double* numbers;
    double extra_cost; /* of each free parameter, beyond the criterion's own */
    int32_t score;     /* a bnet_criterion */
    int32_t threads;
} bnet_data;

/* The square arrays below have a row for each parent, and a column for each child. */

/* Finds a graph with a high score. Each of `links` is a bnet_link, and those that are not chosen
 * become BNET_FORBIDDEN. The search starts from `order`, in which required parents come first.
 * `most_parents` has a limit for each column. */
BNET_API int32_t bnet_search(const bnet_data* data, bnet_monitor* monitor,
                             const int32_t* most_parents, uint64_t seed, const int32_t* order,
                             uint8_t* links);

/* What each link adds to its child's score, if the child has the `given` parents. It is -infinity
 * where the link cannot pay for its table. */
BNET_API int32_t bnet_gains(const bnet_data* data, bnet_monitor* monitor, int32_t count,
                            const int32_t* given, double* gains);

#ifdef __cplusplus
}
#endif
#endif
