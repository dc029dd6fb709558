/* What the console's modules pass to each other. */

type Child = Node | string | number | null | undefined | false | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: any) => unknown)>;
type Query = Record<string, string | number | null | undefined>;
type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

/** A catalog, or with levels in `namespace` a namespace in it. */
interface Place {
  catalog: string;
  namespace: string[];
}

/** A table or a view. */
interface Leaf extends Place {
  name: string;
}

/** An address, taken apart. What it does not hold is empty. */
interface Route extends Leaf {
  tab: string;
  query: Record<string, string>;
}

interface Page {
  title: string;
  content: Child;
}

/** A table as just loaded. */
interface Table extends Leaf {
  metadata: TableMetadata;
  metadataLocation: string;
  query: Record<string, string>;
}
