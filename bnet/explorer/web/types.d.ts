// The data that passes between Python, the page and its worker.

// Evidence (evidence_json.py).

/** `name` is a variable's, or a repeated node's. A value is a state, a number or an interval. */
type Finding =
  | { name: string; kind: "is" | "do"; value: string }
  | { name: string; kind: "any"; value: string[] }
  // Counts that stand for a long list are `reordered`: they do not say which copy is which.
  | { name: string; kind: "counts"; value: [string, number][]; reordered?: true }
  | { name: string; kind: "likelihood"; value: number[] };
type Params = [name: string, text: string][];
type Case = { findings: Finding[]; params: Params };
type Interval = { low: number; high: number; closed: [boolean, boolean] };
type Value = { state: number } | { number: number } | Interval;

// The network (description.py).

type Point = [number, number];

interface NetworkNode {
  name: string;
  label: string;
  title: string;
  description: string;
  states: string[];
  titles: string[];
  parents: number[];
  /** Its parents in the step before. */
  previous: number[];
  /** A decision's states are its options, and it has no parents. */
  isDecision: boolean;
  /** Whether its numbers have not been filled in yet. */
  placeholder: boolean;
  repeat: number;
  /** If its copies are steps in time: the states that each of its strips stands for. */
  groups: { label: string; states: number[] }[] | null;
  /** The repeated nodes whose copies go with its own, so that counts would be ambiguous. */
  paired: string[];
  curved: boolean;
  approximate: boolean;
  relative: boolean;
  range: {
    low: number | null;
    high: number | null;
    whole: boolean;
    nearest: boolean;
    /** Whether its value cannot be past the ends. */
    confined: boolean;
    named: boolean;
    /** Whether a number counts as a density. */
    continuous: boolean;
  } | null;
  table: Table | null;
  /** The table of a chain's first step. */
  first: Table | null;
  definition: string;
}

type Table = { parents: string[]; given: string[][]; rows: number[][]; length: number };

/** See `drawing/cards.py`. */
interface Card {
  corner: Point;
  title: string[];
  name: string[];
  header: number;
  labels: string[][];
  rows: number[];
  columns: { label: number; track: number; reading: number; prior: number };
  curved: boolean;
  width: number;
  height: number;
  stack: number;
  shape: "round" | "square" | "diamond";
  radius: number;
}

interface Scene {
  width: number;
  height: number;
  sizes: Record<"title" | "note" | "state" | "prior" | "cell" | "pad" | "gap" | "plot", number>;
  /** The cards of the nodes, and then of the payoffs. */
  cards: Card[];
  /** The box round each instance of a part. */
  frames: { title: string; corner: Point; width: number; height: number }[];
  routes: Route[];
}

/** Its `strength` is the share of resamples in which the link was learned, if that is known. */
type Route = { link: Point; dashed: boolean; strength: number | null; curve: Point[]; tip: Point };

type Decision = { name: string; place: number; options: string[]; knows: number[] };
/** A decision's own payoff has that decision as its first source. */
type Payoff = { title: string; description: string; sources: number[]; isOwn: boolean };
/** If it asks about several `targets`, `target` is the first, and `joint` is its answer. */
type Scenario = { name: string } & (
  { target: string; case: Case; targets?: string[]; joint?: Posterior } | Refused
);

interface Network {
  name: string;
  description: string;
  accuracy: number;
  /** What to say of the figures if they are sampled on request, and otherwise empty. */
  sampling: string;
  source: { file: string | null; example: boolean; params: Params };
  nodes: NetworkNode[];
  decisions: Decision[];
  /** Whether it has counts of cases, which give credible intervals. */
  fitted: boolean;
  /** The node that it was learned to predict, if any. */
  target: string | null;
  /** Whether the decisions are plain payoff tables, each a question of its own. */
  separate: boolean;
  payoffs: Payoff[];
  params: { name: string; text: string }[];
  /** What the file says of each param that --set has replaced. Only the server knows. */
  hidden?: Params;
  /** None, if it is empty or too large to draw. */
  scene: Scene | null;
  scenarios: Scenario[];
}

// Answers (server/answers.py, offline/answers.js).

type Refused = { refused: string };
/** A zero that may come from coarse cells is refused instead. */
type Impossible = { impossible: "surely" };
type Failure = Refused | Impossible;
type Summary = Record<"mean" | "sd" | "lower" | "median" | "upper", number>;

/** See `drawing/curves.py`. */
interface Curve {
  edges: number[];
  heights: number[];
  prior: number[] | null;
  interval: [number, number];
  stepped: boolean;
  ends: [number, number];
}

/** See `drawing/beliefs.py`. A node with a curve has no values. */
interface Belief {
  values: number[];
  /** The smallest probability that has any reliable digit. */
  least: number;
  /** How far off each value could be, if the offline page knows them only roughly. */
  errors?: number[];
  /**
   * It has the `errors` of its figures if it was sampled on request. If it is rough, `margins` says
   * how far off each figure could be, in order, with 0 for those that are accurate.
   */
  summary?: Summary & { errors?: Summary; margins?: number[] };
  atom?: [number, number];
  curve?: Curve;
  /** For a whole chain: for each step, the probability of each of its groups. */
  steps?: number[][];
}

type Utilities = { utilities: number[]; error: number };
/** Each row has a state of each thing that it is `given`, and then the option. */
type Policy = { rule: string; given: string[]; rows: string[][]; length: number };
type Solution = { payoffs: number[]; errors: number[]; policies: Policy[] };
type Posterior = (Belief & { states: string[] }) | Utilities | Failure | Record<never, never>;

interface Beliefs {
  nodes: (Belief | Refused)[];
  decisions: (Utilities | Failure)[];
  /** Null if there are no decisions or payoffs. */
  solution: Solution | Refused | null;
  /** The logarithm of the probability of the evidence, or null if it cannot be computed. */
  log: number | null;
}

/** A gain is null if it cannot be told. */
type Gains = { gains: [name: string, gain: number | null][]; error: number };
/** The ends of an interval for each state or, if the node is drawn as a curve, for its mean. */
type Credible = { intervals: [number, number][] };

// The editor (server/forms.py, server/changes.py, server/writing.py).

/** A table as it is typed. Each row has its `labels` under the `columns`, and a cell per state. */
type Sheet = { title: string; columns: string[]; labels: string[][]; cells: string[][] };
/** `rest` is what is left for a blank cell, if there is one. */
type RowSum = { sum: string; rest: string; fault: string };

interface Form {
  /** The key that defines the node, such as "table", or else "decision". */
  kind: string;
  label: string;
  description: string;
  /** In a noisy-MAX, the state that means no effect. */
  weakest: string | null;
  grids: Sheet[];
  /** Its definition, if that is not in grids. */
  text: string;
}

type Change =
  | { do: "add" | "remove" | "to_table"; name: string }
  | { do: "link" | "unlink"; name: string; parent: string }
  | { do: "rename"; name: string; to: string }
  | { do: "rename_state"; name: string; state: string; to: string }
  | { do: "set_states"; name: string; states: string[] }
  | { do: "annotate"; name: string; key: string; text: string }
  // `final` says that all the numbers are real ones, even those that have not changed.
  | { do: "fill_in"; name: string; grids: string[][][]; final: boolean }
  | { do: "to_noisy_max"; name: string; weakest: string }
  | { do: "define"; name: string; kind: string; text: string; final: boolean }
  | { do: "save_scenario"; name: string; target: string; case: Case }
  | { do: "restore"; version: number };
type Saved = { version: number; notes: string[] };

interface Questions {
  network: { ask: { params: Params }; answer: Network | Refused };
  beliefs: { ask: { case: Case }; answer: Beliefs | Failure };
  posteriors: { ask: { cases: Case[]; target: string | null }; answer: Posterior[] };
  informative: { ask: { case: Case; target: string }; answer: Gains | Failure };
  credible: { ask: { case: Case; target: string }; answer: Credible | Failure };
  // Only the server answers the rest.
  page: { ask: { cases: Case[] }; answer: { html: string } | Failure };
  form: { ask: { name: string }; answer: Form | Refused };
  sums: { ask: { rows: string[][] }; answer: RowSum[] };
  edit: { ask: { version: number; change: Change }; answer: Saved | Refused };
}

type Ask = <Name extends keyof Questions>(
  name: Name,
  question: Questions[Name]["ask"],
  signal?: AbortSignal,
) => Promise<Questions[Name]["answer"]>;

type Problem = { text: string; line?: number | null; source?: string | null };
type News = { version: number; problems: Problem[] };
/** `file` stands for the model's path, and `run` for this run of the server. */
type Served = { file: number; run: string; edits: boolean; readOnly: string };
type PageData = {
  start: Finding[];
  offline?: { worker: string; archive: string };
  served?: Served;
};

// The offline program (inference/cells/tasks/page_program.py). Its variables are called slots.

type Numbers = Float64Array | Float32Array;
type Cells = { low: Float64Array; high: Float64Array; whole: boolean };
type Shape = Cells & { masses: Float64Array };

interface Grid extends Cells {
  /** Whether the first cell, and the last, stand for all that lies beyond them too. */
  open: [boolean, boolean];
  /** Where a table is too coarse for a number to be observed. */
  skipped: number[];
}

/** A discrete model, and its plan. See `inference/plan.py`. */
interface Level {
  states: number[];
  parents: number[][];
  /** In logarithms, with an axis for each parent and then the slot's own. */
  tables: Numbers[];
  inputs: [slot: number, isWeights: number, axes: number[]][];
  steps: [left: number, right: number, axes: number[]][];
  /** The places in the plan of the probability of the evidence, and of each slot's marginal. */
  total: number;
  marginals: number[];
  /** Slots that are in their first state where a law has no value. */
  losses: number[];
  cells: Record<number, Grid>;
}

interface ProgramNode {
  /** A slot for each copy or, if the node is counted, one for all its copies. */
  slots: number[];
  /** For a node whose slots are over cells: the slots over its bins, if any table needs them. */
  binSlots: (number | null)[];
  counted: boolean;
  /** If so, it has equations in a block, in place of slots. */
  isGaussian?: true;
  hasCells: boolean;
  hasTable: boolean;
  hasPieces: boolean;
  bins: (Cells & { canOverflow: boolean }) | null;
}

/**
 * See `expressions/terms.py`. An input's value is a node's place. A lookup's value is its entries
 * and their sizes.
 */
type Term = { op: string; value: number | string | [Numbers, number[]] | null; args: Term[] };

/** Linked Gaussian quantities, whose findings become the table of a slot below their `parents`. */
interface Block {
  slot: number;
  parents: number[];
  /** Parents come first. For each case, `numbers` has an intercept, an sd, and the inputs' slopes. */
  equations: { place: number; copy: number; inputs: number[]; inLogs: boolean; numbers: Numbers }[];
}

interface Program {
  /** A program that has any is exact, and has no cells. */
  blocks: Block[];
  /** One, or three that each halve the cells of the last. */
  levels: Level[];
  nodes: ProgramNode[];
  /**
   * The slots of each payoff, with one for each option if it is a decision's own. A slot's states
   * stand for the payoff's gain, its loss, its square, the constant 1, and its unbounded part.
   */
  payoffs: number[][];
  /** The slots whose cells are halved, and those that are functions of their parents. */
  refined: number[];
  values: number[];
  /** The values of quantities that have a common source, which their cells can hide. */
  related: number[];
  /** The nodes that are functions of their parents, parents first. A formula has a term per state. */
  formulas: { place: number; terms: Term[] }[];
  truncated: boolean;
  accuracy: number;
}

/**
 * `doubts` has, for each node whose effects the data may not determine, the nodes that this reaches.
 * Each has the refusal if that node alone is set, or "" if there is none, or null if it is not known.
 */
type Variant = {
  params: Params;
  /** The first that can take the findings is the one that answers. */
  programs: Program[];
  /** The Dirichlet posterior of each fitted table, with the nodes that share it. */
  counts: { places: number[]; alphas: Numbers }[];
  network: Network;
  doubts: Record<number, Record<number, string | null> | undefined>;
};
type Archive = { variants: Variant[]; scenarios: Scenario[] };

// The page's own.

type Pin = { name: string; case: Case };
/** `chosen` names a node, or one of its steps or copies. `details` says whether they are open. */
type View = { case: Case; chosen: string | null; details: boolean; pins: Pin[] };

/** What is on the screen. Its parts belong together, even while a newer answer is on its way. */
interface Shown {
  network: Network;
  /** Without the findings that this network cannot take. */
  case: Case;
  answer: Beliefs | Failure;
  prior: Beliefs | null;
}

/** The graph or the list. */
interface Display {
  element: Element;
  /** The places of its nodes, with those in view first. */
  order(): number[];
  paint(shown: Shown, place: number): void;
  select(place: number | null): void;
  reveal(place: number): void;
  /** Null is no search. */
  highlight(places: Set<number> | null): void;
}
