/* What `kochab serve` does about each of Polaris's settings. docs/polaris.md lists the same. */
#pragma once

typedef enum {
    RULE_FLAG,        /* is the value of `flag` */
    RULE_LIST,        /* is the values of `flag`, parted by commas */
    RULE_DURATION,    /* is the value of `flag`, in ISO 8601 or in seconds */
    RULE_HOST,        /* replaces the host in `flag` */
    RULE_PORT,        /* replaces the port in `flag` */
    RULE_FEATURE,     /* the rest of its key names a feature */
    RULE_CREDENTIALS, /* is POLARIS_BOOTSTRAP_CREDENTIALS */
    RULE_DATABASE,    /* is read together with the others of this kind */
    RULE_REFUSE,      /* stops the start with `advice`, unless its value is `only` */
    RULE_NOTE,        /* has no effect, and the log gives `advice` */
} RuleAction;

typedef struct {
    const char *key; /* one that ends in an underscore stands for all that begin so */
    RuleAction action;
    const char *flag;
    const char *only;
    const char *advice;
} PolarisRule;

#define KEY_PERSISTENCE "POLARIS_PERSISTENCE_TYPE"
#define KEY_BOOTSTRAP_TYPES "POLARIS_PERSISTENCE_AUTO_BOOTSTRAP_TYPES"
#define KEY_RETRIES "POLARIS_PERSISTENCE_RELATIONAL_JDBC_MAX_RETRIES"
#define KEY_RETRY_PAUSE "POLARIS_PERSISTENCE_RELATIONAL_JDBC_INITIAL_DELAY_IN_MS"
#define KEY_RETRY_TIME "POLARIS_PERSISTENCE_RELATIONAL_JDBC_MAX_DURATION_IN_MS"
#define KEY_JDBC_URL "QUARKUS_DATASOURCE_JDBC_URL"
#define KEY_JDBC_USER "QUARKUS_DATASOURCE_USERNAME"
#define KEY_JDBC_PASSWORD "QUARKUS_DATASOURCE_PASSWORD"

/* The rule for a key of polaris_environment_read(). Every key has one. */
const PolarisRule *polaris_rule(const char *key);
