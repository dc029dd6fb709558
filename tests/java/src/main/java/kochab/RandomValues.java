package kochab;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.UnboundTerm;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/**
 * Values, transforms and filters. Each type has a few values around zero, so that filters often
 * meet bounds and the edges of partitions. There is no negative zero, and no uuid that Java takes
 * as negative: on those Kochab keeps more files on purpose.
 */
record RandomValues(Random random) {
  static final int SPREAD = 12;
  private static final long HOUR = 3_600_000_000L;
  private static final String[] WORDS = {"", "a", "ab", "abc", "abé", "b", "ba", "é", "日本語"};
  private static final Operation[] COMPARISONS = {
    Operation.LT, Operation.LT_EQ, Operation.GT, Operation.GT_EQ, Operation.EQ, Operation.NOT_EQ
  };

  <T> T pick(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }

  boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  int step() {
    return random.nextInt(-SPREAD, SPREAD + 1);
  }

  static List<Types.NestedField> leaves(Schema schema) {
    return TypeUtil.indexById(schema.asStruct()).values().stream()
        .filter(field -> field.type().isPrimitiveType())
        .sorted((a, b) -> a.fieldId() - b.fieldId())
        .toList();
  }

  static boolean isReal(Type type) {
    return type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
  }

  /** Near 1970 in hours, and further off in months; a third are a microsecond early. */
  private static long micros(int step) {
    return (long) step * step * step * 8 * HOUR - (Math.floorMod(step, 3) == 1 ? 1 : 0);
  }

  static Object value(Type type, int step) {
    int rank = step + SPREAD + 1;
    return switch (type.typeId()) {
      case BOOLEAN -> step > 0;
      case INTEGER -> step * 3;
      case LONG -> step * 3L;
      case FLOAT -> step / 10f;
      case DOUBLE -> step / 10d;
      case DECIMAL -> BigDecimal.valueOf(step * 25L, 2);
      case DATE -> step * Math.abs(step) * 3 - Math.floorMod(step, 2);
      case TIME -> rank * HOUR / 2 + rank;
      case TIMESTAMP -> micros(step);
      case TIMESTAMP_NANO -> micros(step) * 1000;
      case STRING -> WORDS[rank / 3] + WORDS[rank % 3];
      case UUID -> new UUID(rank / 2, rank * 77L);
      case FIXED -> ByteBuffer.wrap(new byte[] {(byte) (rank * 9), 1, (byte) rank});
      default -> ByteBuffer.wrap(new byte[] {(byte) (rank / 3 * 30), (byte) rank, 7}, 0, rank % 4);
    };
  }

  Transform<?, ?> transform(Type type) {
    List<Transform<?, ?>> all =
        List.of(
            Transforms.identity(),
            Transforms.bucket(random.nextInt(2, 9)),
            Transforms.truncate(pick(List.of(1, 2, 3, 10, 50))),
            Transforms.year(),
            Transforms.month(),
            Transforms.day(),
            Transforms.hour());
    return pick(all.stream().filter(each -> each.canTransform(type)).toList());
  }

  /** Engines send times as numbers or as text. A number always counts microseconds. */
  private Object literal(Type type) {
    Object value = value(type, step());
    return switch (type.typeId()) {
      case DATE, TIME, TIMESTAMP ->
          oneIn(2) ? value : Transforms.identity().toHumanString(type, value);
      case TIMESTAMP_NANO -> (Long) value / 1000;
      case INTEGER -> oneIn(20) ? step() * (1L << 32) : value;
      default -> value;
    };
  }

  /** `favoured` are columns to test more often, and `plain` those to put no transform on. */
  Expression filter(Schema schema, List<Integer> favoured, Set<Integer> plain, int depth) {
    if (depth == 0) {
      Types.NestedField wish = favoured.isEmpty() ? null : schema.findField(pick(favoured));
      Types.NestedField field = wish == null || oneIn(3) ? pick(leaves(schema)) : wish;
      String name = schema.findColumnName(field.fieldId());
      return predicate(name, field.type(), !plain.contains(field.fieldId()) && oneIn(4));
    }
    Expression left = filter(schema, favoured, plain, depth - 1);
    Expression right = filter(schema, favoured, plain, random.nextInt(depth));
    Expression both = oneIn(2) ? Expressions.and(left, right) : Expressions.or(left, right);
    return oneIn(4) ? Expressions.not(both) : both;
  }

  @SuppressWarnings("unchecked")
  private Expression predicate(String name, Type type, boolean transformed) {
    var transform = (Transform<Object, Object>) transform(type);
    boolean bare = !transformed || transform.isIdentity();
    UnboundTerm<Object> term =
        bare ? Expressions.ref(name) : Expressions.transform(name, transform);
    List<Object> values = new ArrayList<>();
    for (int count = random.nextInt(1, 5); count > 0; count--) {
      values.add(bare ? literal(type) : transform.bind(type).apply(value(type, step())));
    }

    Type result = bare ? type : transform.getResultType(type);
    int kind = random.nextInt(10);
    if (kind == 0) {
      return oneIn(2) ? Expressions.isNull(term) : Expressions.notNull(term);
    } else if (kind <= 2) {
      return Expressions.predicate(oneIn(3) ? Operation.NOT_IN : Operation.IN, term, values);
    } else if (kind <= 4 && isReal(result)) {
      return oneIn(2) ? Expressions.isNaN(term) : Expressions.notNaN(term);
    } else if (kind <= 5 && result.typeId() == Type.TypeID.STRING) {
      Operation op = oneIn(2) ? Operation.STARTS_WITH : Operation.NOT_STARTS_WITH;
      return Expressions.predicate(op, term, List.<Object>of(pick(List.of(WORDS))));
    }
    return Expressions.predicate(pick(List.of(COMPARISONS)), term, values.subList(0, 1));
  }
}
