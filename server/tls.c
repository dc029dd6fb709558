/* libmicrohttpd speaks TLS through GnuTLS, but does not say what is wrong with the files. */
#include "server/tls.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#define HOST_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-."

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GENERAL_NAMES, GENERAL_NAMES_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

static X509 *first_certificate(const Tls *tls)
{
    g_autoptr(BIO) text = BIO_new_mem_buf(tls->certificate, -1);

    return PEM_read_bio_X509(text, NULL, NULL, NULL);
}

static bool check_pair(const Tls *tls, GError **error)
{
    g_autoptr(X509) certificate = first_certificate(tls);
    g_autoptr(BIO) text = BIO_new_mem_buf(tls->key, -1);
    /* Without a password, even an empty one, OpenSSL would ask at the terminal. */
    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(text, NULL, NULL, "");

    if (!certificate)
        return fail(error, ERR_USAGE, "--tls-cert holds no PEM certificate");
    if (!key)
        return fail(error, ERR_USAGE, "--tls-key holds no unencrypted PEM private key");
    if (X509_check_private_key(certificate, key) != 1)
        return fail(error, ERR_USAGE,
                    "--tls-key is not the key of the first certificate in --tls-cert");
    if (X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0 ||
        X509_cmp_current_time(X509_get0_notBefore(certificate)) >= 0)
        return fail(error, ERR_USAGE, "--tls-cert has expired, or is not valid yet");
    return true;
}

static bool read_file(const char *flag, const char *path, char **text, GError **error)
{
    return g_file_get_contents(path, text, NULL, error) || error_wrap(error, ERR_USAGE, "%s", flag);
}

Tls *tls_load(const char *certificate_file, const char *key_file, GError **error)
{
    g_autoptr(Tls) tls = g_new0(Tls, 1);

    if (!read_file("--tls-cert", certificate_file, &tls->certificate, error) ||
        !read_file("--tls-key", key_file, &tls->key, error) || !check_pair(tls, error))
        return NULL;
    return g_steal_pointer(&tls);
}

void tls_free(Tls *tls)
{
    g_free(tls->certificate);
    g_free(tls->key);
    g_free(tls);
}

/* A wildcard is no use as a host. */
static char *first_host_name(const X509 *certificate)
{
    g_autoptr(GENERAL_NAMES) names =
        X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);

    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
        if (name->type != GEN_DNS)
            continue;

        g_autofree char *host = g_strndup((const char *)ASN1_STRING_get0_data(name->d.dNSName),
                                          (size_t)ASN1_STRING_length(name->d.dNSName));
        if (*host && !host[strspn(host, HOST_CHARACTERS)])
            return g_steal_pointer(&host);
    }
    return NULL;
}

char *tls_host_for(const Tls *tls, const char *address)
{
    g_autoptr(X509) certificate = first_certificate(tls);
    bool local = g_str_equal(address, "127.0.0.1") || g_str_equal(address, "::1");

    if (X509_check_ip_asc(certificate, address, 0) == 1)
        return g_strdup(address);
    if (local && X509_check_host(certificate, "localhost", 0, 0, NULL) == 1)
        return g_strdup("localhost");
    return first_host_name(certificate) ?: g_strdup(address);
}
