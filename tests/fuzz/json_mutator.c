/* Changes JSON by whole values, since nearly every change of bytes only breaks its syntax. */
#include <stdint.h>

#include "base/json.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const char edge_values[] =
    "[null, true, -2, -1, 0, 1, 2, 3, 4, 1000, 2147483647, -2147483648, 2147483648, 0.5,"
    " 9223372036854775807, -9223372036854775808, \"\", \"main\", \"void\", \"unknown\", [], {}]";

/* Where a value is: under a key of an object, or at an index of an array. */
typedef struct {
    json_t *parent;
    const char *key;
    size_t index;
    json_t *value;
} Slot;

static void find_slots(json_t *parent, GArray *slots)
{
    Slot slot = { parent };

    json_object_foreach (parent, slot.key, slot.value) {
        g_array_append_val(slots, slot);
        find_slots(slot.value, slots);
    }
    json_array_foreach (parent, slot.index, slot.value) {
        g_array_append_val(slots, slot);
        find_slots(slot.value, slots);
    }
}

static size_t below(GRand *random, size_t count)
{
    return g_rand_int(random) % count;
}

static json_t *similar_value(GRand *random, const json_t *value)
{
    if (json_is_integer(value))
        return json_integer(
            (json_int_t)((uint64_t)json_integer_value(value) + below(random, 5) - 2));
    if (!json_is_string(value))
        return json_deep_copy(value);

    char text[128] = { 0 };
    g_strlcpy(text, json_string_value(value), sizeof text);
    text[LLVMFuzzerMutate((uint8_t *)text, strlen(text), sizeof text - 1)] = '\0';
    return json_string_lossy(text);
}

static void replace(const Slot *slot, json_t *value)
{
    if (slot->key)
        json_object_set_new(slot->parent, slot->key, value);
    else
        json_array_set_new(slot->parent, slot->index, value);
}

static void mutate(GRand *random, const GArray *slots)
{
    const Slot *slot = &g_array_index(slots, Slot, below(random, slots->len));
    const Slot *other = &g_array_index(slots, Slot, below(random, slots->len));
    g_autoptr(json_t) edges = json_loads(edge_values, 0, NULL);

    switch (below(random, 6)) {
    case 0:
        replace(slot, json_incref(json_array_get(edges, below(random, json_array_size(edges)))));
        break;
    case 1:
        replace(slot, json_deep_copy(other->value));
        break;
    case 2:
        if (slot->key)
            json_object_del(slot->parent, slot->key);
        else
            json_array_remove(slot->parent, slot->index);
        break;
    case 3:
        if (slot->key)
            json_object_set_new(slot->parent, other->key ? other->key : "",
                                json_deep_copy(other->value));
        else
            json_array_insert_new(slot->parent, below(random, json_array_size(slot->parent) + 1),
                                  json_deep_copy(slot->value));
        break;
    default:
        replace(slot, similar_value(random, slot->value));
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(json_t) root = json_parse((const char *)data, size, NULL);
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(Slot));

    find_slots(root, slots);
    if (slots->len == 0 || below(random, 8) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    mutate(random, slots);

    g_autofree char *text = json_text(root);
    g_strlcpy((char *)data, text, max_size);
    return strlen((char *)data);
}
