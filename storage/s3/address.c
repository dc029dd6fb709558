#include "storage/s3/address.h"

#define LABEL_LETTERS G_CSET_a_2_z G_CSET_DIGITS "-"

void address_clear(Address *address)
{
    g_clear_pointer(&address->origin, g_free);
    g_clear_pointer(&address->path, g_free);
}

static bool is_made_of(const char *text, const char *letters)
{
    return *text && !text[strspn(text, letters)];
}

bool region_check(const char *region, GError **error)
{
    return is_made_of(region, LABEL_LETTERS G_CSET_A_2_Z "_") ||
           fail(error, ERR_BAD_REQUEST, "\"%s\" is not the name of a region", region);
}

bool bucket_check(const char *bucket, GError **error)
{
    return (is_made_of(bucket, LABEL_LETTERS G_CSET_A_2_Z "._") && *bucket != '.') ||
           fail(error, ERR_BAD_REQUEST, "\"%s\" is not the name of a bucket", bucket);
}

const char *region_partition(const char *region)
{
    if (g_str_has_prefix(region, "cn-"))
        return "aws-cn";
    return g_str_has_prefix(region, "us-gov-") ? "aws-us-gov" : "aws";
}

char *url_origin(GUri *url)
{
    const char *scheme = g_uri_get_scheme(url);
    bool secure = g_str_equal(scheme, "https");
    if ((!secure && !g_str_equal(scheme, "http")) || !g_uri_get_host(url) ||
        g_uri_get_userinfo(url))
        return NULL;

    g_autofree char *host = g_ascii_strdown(g_uri_get_host(url), -1);
    int port = g_uri_get_port(url) == (secure ? 443 : 80) ? -1 : g_uri_get_port(url);
    return g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "", NULL, NULL);
}

bool address_of_service(const char *service, const char *endpoint, const char *region,
                        Address *address, GError **error)
{
    if (!region_check(region, error))
        return false;

    const char *domain = g_str_has_prefix(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    g_autofree char *own = g_strdup_printf("https://%s.%s.%s", service, region, domain);
    g_autoptr(GUri) url = g_uri_parse(endpoint ?: own, G_URI_FLAGS_NONE, NULL);
    address->origin = url ? url_origin(url) : NULL;
    if (!address->origin)
        return fail(error, ERR_BAD_REQUEST, "The %s endpoint is not an http or https URL", service);

    const char *path = g_uri_get_path(url);
    address->path = g_strndup(path, strlen(path) - g_str_has_suffix(path, "/"));
    return true;
}

bool address_add_bucket(Address *address, const char *bucket, bool path_style, GError **error)
{
    if (!bucket_check(bucket, error))
        return false;

    /*
     * As AWS's own libraries decide: an IP address takes no prefix, nor a certificate two
     * labels.
     */
    g_autofree char *host = NULL;
    g_uri_split_network(address->origin, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL);
    bool in_host =
        !path_style && !g_hostname_is_ip_address(host) && is_made_of(bucket, LABEL_LETTERS);

    g_autofree char *before = in_host ? address->origin : address->path;
    if (in_host) {
        const char *rest = strstr(before, "://") + strlen("://");
        address->origin = g_strdup_printf("%.*s%s.%s", (int)(rest - before), before, bucket, rest);
    } else {
        address->path = g_strconcat(before, "/", bucket, NULL);
    }
    return true;
}
