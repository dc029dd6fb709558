/*
 * An XML document as a small tree. It is ours, not libxml2's, because an entry may be known by a
 * hash of its text, which must not depend on how one version of libxml2 writes markup out.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct XmlDocument XmlDocument;

typedef struct {
    size_t start;
    size_t end;
} XmlSpan;

typedef struct XmlElement XmlElement;
struct XmlElement {
    /*
     * The usual prefix of its namespace, such as "atom" or "dc", whichever the document chose. It
     * is "rss" for RSS's namespaces and for none. One that we do not know is "" as the default
     * namespace, where it may be the feed's own, and "other" behind a prefix.
     */
    const char *space;
    const char *name;
    XmlElement *parent;
    XmlElement *first_child;
    XmlElement *next;

    /* Read these through the functions below. */
    const XmlDocument *document;
    char **attributes;
    XmlSpan text;
    XmlSpan markup;
};

typedef struct {
    const char *local;
    const char *prefix; /* this and the next may be NULL */
    const char *uri;
} XmlName;

typedef struct {
    XmlName name;
    const char *value;
    const char *value_end;
} XmlAttribute;

/* A parser builds the tree with these, in document order. */
XmlDocument *xml_document_new(void);
void xml_start_element(XmlDocument *document, const XmlName *name, const XmlAttribute *attributes,
                       size_t count);
void xml_add_text(XmlDocument *document, const char *text, size_t length);
void xml_end_element(XmlDocument *document);

void xml_document_free(XmlDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlDocument, xml_document_free)

const XmlElement *xml_root(const XmlDocument *document);

/* Names match in either case: feeds write "pubdate" too. */
bool xml_is(const XmlElement *element, const char *space, const char *name);

/* Each of the rest gives NULL for a NULL element. */
const XmlElement *xml_child(const XmlElement *element, const char *space, const char *name);
/* `name` has the usual prefix if it is in a namespace: "href", "xml:base", "rdf:about". */
const char *xml_attribute(const XmlElement *element, const char *name);

/* All that is inside the element, as plain text or as HTML, trimmed; NULL if there is nothing. */
char *xml_text(const XmlElement *element);
char *xml_markup(const XmlElement *element);
