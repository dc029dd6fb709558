#include "writer/feed/xml_feed.h"

#include <string.h>

/* A child that may hold a field. A NULL `space` is the entry's own; a NULL `name` ends a list. */
typedef struct {
    const char *space;
    const char *name;
} Source;

/* Best first. The formats borrow from each other and their names differ, so one list serves. */
static const Source ids[] = { { NULL, "guid" }, { NULL, "id" }, { "atom", "id" }, { 0 } };
static const Source titles[] = { { NULL, "title" }, { "dc", "title" }, { "atom", "title" }, { 0 } };
static const Source summaries[] = {
    { NULL, "description" }, { NULL, "summary" },     { "atom", "summary" },
    { "dc", "description" }, { "itunes", "summary" }, { 0 },
};
static const Source contents[] = {
    { "content", "encoded" },
    { NULL, "content" },
    { "atom", "content" },
    { 0 },
};
static const Source dates[] = {
    { NULL, "pubDate" },      { NULL, "published" },     { NULL, "issued" },
    { "atom", "published" },  { "dcterms", "issued" },   { "dc", "date" },
    { "dcterms", "created" }, { NULL, "updated" },       { NULL, "modified" },
    { "atom", "updated" },    { "dcterms", "modified" }, { 0 },
};
/* RSS's own author is an e-mail address, so a name comes before it. */
static const Source authors[] = {
    { "dc", "creator" }, { NULL, "author" }, { "atom", "author" }, { "itunes", "author" }, { 0 },
};

static bool is_source(const XmlElement *child, const Source *source)
{
    return xml_is(child, source->space ?: child->parent->space, source->name);
}

/* What `read` gives for the best child that has anything to give. */
static char *first_of(const XmlElement *entry, const Source *sources,
                      char *(*read)(const XmlElement *))
{
    for (const Source *source = sources; source->name; source++) {
        for (const XmlElement *child = entry->first_child; child; child = child->next) {
            char *value = is_source(child, source) ? read(child) : NULL;
            if (value)
                return value;
        }
    }
    return NULL;
}

/* Atom 1.0 encodes every media type but text and XML; Atom 0.3 says so outright. */
static bool is_base64(const XmlElement *element)
{
    const char *type = xml_attribute(element, "type");

    if (g_strcmp0(xml_attribute(element, "mode"), "base64") == 0)
        return true;
    return type && strchr(type, '/') && g_ascii_strncasecmp(type, "text/", 5) != 0 &&
           !strcasestr(type, "xml");
}

/* The div that Atom puts around XHTML, which is not part of it. */
static const XmlElement *xhtml_wrapper(const XmlElement *element)
{
    const char *type = xml_attribute(element, "type");
    const XmlElement *div = element->first_child;

    if (!type || !strstr(type, "xhtml") || !div || div->next || !g_str_equal(div->name, "div"))
        return NULL;

    g_autofree char *outer = xml_text(element);
    g_autofree char *inner = xml_text(div);
    return g_strcmp0(outer, inner) == 0 ? div : NULL;
}

/* Text and escaped HTML as the author wrote them, and elements as HTML. */
static char *read_prose(const XmlElement *element)
{
    if (element->first_child)
        return xml_markup(xhtml_wrapper(element) ?: element);
    return is_base64(element) ? NULL : xml_text(element);
}

static char *read_person(const XmlElement *person)
{
    return xml_text(xml_child(person, person->space, "name"))
               ?: xml_text(xml_child(person, person->space, "email") ?: person);
}

static char *read_authors(const XmlElement *parent)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (const Source *source = authors; parent && source->name && !names->len; source++) {
        for (const XmlElement *child = parent->first_child; child; child = child->next) {
            g_autofree char *name = is_source(child, source) ? read_person(child) : NULL;
            entry_authors_append(names, name);
        }
    }
    return entry_text(names->str, names->len);
}

/* The base URL inside `element`, given the one outside it. */
static char *base_inside(const XmlElement *element, const char *outside)
{
    const char *base = xml_attribute(element, "xml:base");
    return base ? entry_link(outside, base) : g_strdup(outside);
}

static bool is_alternate(const XmlElement *link)
{
    const char *rel = xml_attribute(link, "rel");

    return xml_attribute(link, "href") &&
           (!rel || g_ascii_strcasecmp(rel, "alternate") == 0 ||
            g_str_equal(rel, "http://www.iana.org/assignments/relation/alternate"));
}

/* Of Atom's alternate links, the first to a web page, or else the first. */
static const XmlElement *alternate_link(const XmlElement *entry)
{
    const XmlElement *first = NULL;

    for (const XmlElement *link = entry->first_child; link; link = link->next) {
        if (!(xml_is(link, "atom", "link") || xml_is(link, entry->space, "link")) ||
            !is_alternate(link))
            continue;
        const char *type = xml_attribute(link, "type");
        if (!type || strstr(type, "html"))
            return link;
        first = first ?: link;
    }
    return first;
}

/* An RSS guid is the entry's address unless it says otherwise. Many are just numbers. */
static char *read_permalink(const XmlElement *entry)
{
    const XmlElement *guid = xml_child(entry, entry->space, "guid");
    g_autofree char *url = xml_text(guid);

    if (!url || g_ascii_strcasecmp(xml_attribute(guid, "isPermaLink") ?: "", "false") == 0)
        return NULL;
    if (!g_str_has_prefix(url, "http://") && !g_str_has_prefix(url, "https://"))
        return NULL;
    return g_steal_pointer(&url);
}

/* RSS's link holds its address as text. Atom's may stand beside it, even with no namespace. */
static const XmlElement *text_link(const XmlElement *entry)
{
    for (const XmlElement *link = entry->first_child; link; link = link->next) {
        if (!xml_is(link, entry->space, "link") || xml_attribute(link, "href"))
            continue;
        g_autofree char *text = xml_text(link);
        if (text)
            return link;
    }
    return NULL;
}

static char *read_link(const XmlElement *entry, const char *feed_base)
{
    const XmlElement *link = text_link(entry) ?: alternate_link(entry);
    g_autofree char *target = g_strdup(xml_attribute(link, "href")) ?: xml_text(link);

    if (!target)
        return read_permalink(entry);

    g_autofree char *entry_base = base_inside(entry, feed_base);
    g_autofree char *base = base_inside(link, entry_base);
    return entry_link(base, target);
}

static FeedEntry read_entry(const XmlElement *element, const char *base, const char *feed_authors)
{
    FeedEntry entry = {
        .id = first_of(element, ids, xml_text) ?: g_strdup(xml_attribute(element, "rdf:about")),
        .title = first_of(element, titles, read_prose),
        .link = read_link(element, base),
        .summary = first_of(element, summaries, read_prose),
        .content = first_of(element, contents, read_prose),
        .author = read_authors(element) ?: read_authors(xml_child(element, "atom", "source")),
        .published_text = first_of(element, dates, xml_text),
    };

    if (!entry.author)
        entry.author = g_strdup(feed_authors);
    /* Video sites describe an entry only here. */
    if (!entry.summary && !entry.content) {
        const XmlElement *media = xml_child(element, "media", "group") ?: element;
        entry.summary = xml_text(xml_child(media, "media", "description"));
    }
    return entry;
}

/* Reads the entries among the children of `parent`, and of the channels among them. */
static bool read_entries(const XmlElement *parent, const char *outer_base, const char *feed_authors,
                         EntryList *list, GError **error)
{
    g_autofree char *base = base_inside(parent, outer_base);
    if (base && strlen(base) > FEED_MAX_BASE_BYTES)
        return fail(error, ERR_TOO_LARGE, "the base URL is over the limit of %d bytes",
                    FEED_MAX_BASE_BYTES);

    const char *space = g_str_equal(parent->space, "rdf") ? "rss" : parent->space;
    for (const XmlElement *child = parent->first_child; child; child = child->next) {
        if (xml_is(child, space, "channel") &&
            !read_entries(child, base, feed_authors, list, error))
            return false;
        if ((xml_is(child, space, "item") || xml_is(child, space, "entry")) &&
            !entry_list_add(list, read_entry(child, base, feed_authors), error))
            return false;
    }
    return true;
}

bool xml_feed_read(const XmlElement *root, const char *url, EntryList *list, GError **error)
{
    /* Some RSS 2.0 feeds have a namespace of their own, and some Atom feeds have none. */
    bool is_atom = xml_is(root, "atom", "feed") || xml_is(root, "rss", "feed");
    bool is_rss = xml_is(root, root->space, "rss");
    bool is_rdf = xml_is(root, "rdf", "RDF");

    if (!is_atom && !is_rss && !is_rdf)
        return fail(error, ERR_BAD_REQUEST, "not a feed: <%s> is not the root of RSS or Atom",
                    root->name);
    if (!is_atom && !xml_child(root, is_rdf ? "rss" : root->space, "channel"))
        return fail(error, ERR_BAD_REQUEST, "not a feed: <%s> has no RSS <channel>", root->name);

    g_autofree char *feed_authors = is_atom ? read_authors(root) : NULL;
    return read_entries(root, url, feed_authors, list, error);
}
