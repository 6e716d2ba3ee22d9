import java.lang.reflect.*;
import java.math.BigDecimal;
import java.util.*;
import java.util.stream.Collectors;
import lombok.SneakyThrows;

/** Java values in forms that a test can compare. */
public class Views {
  /** Every value inside, with its class, so that an Integer in place of a Long shows. */
  static String described(Object value) {
    if (value == null) return "null";
    String name = value.getClass().getSimpleName();
    String own = isSample(value) ? name : "";
    if (value instanceof Optional<?> optional) return "Optional(" + described(optional.orElse(null)) + ")";
    if (value instanceof Collection<?> items)
      return own + items.stream().map(Views::described).collect(Collectors.toList());
    Map<String, String> parts = new TreeMap<>();
    if (value instanceof Map<?, ?> map) map.forEach((key, each) -> parts.put(described(key), described(each)));
    else if (isSample(value)) for (Field field : fieldsOf(value)) parts.put(field.getName(), described(read(field, value)));
    else return name + "(" + readable(value) + ")";
    return own + parts;
  }

  /** What a consumer can read through the accessors of a result, as maps, lists and text. */
  @SneakyThrows
  static Object readable(Object value) {
    if (value == null || value instanceof Boolean || value instanceof Integer || value instanceof Long) return value;
    if (value instanceof Optional<?> optional) return readable(optional.orElse(null));
    if (value instanceof Calendar calendar) return calendar.toInstant().toString();
    if (value instanceof BigDecimal decimal) return decimal.toPlainString();
    if (value instanceof Collection<?> items) return items.stream().map(Views::readable).collect(Collectors.toList());
    Map<String, Object> parts = new TreeMap<>();
    if (value instanceof Map<?, ?> map) map.forEach((key, each) -> parts.put(key.toString(), readable(each)));
    else if (!isSample(value)) return value.toString();
    else {
      for (Method method : value.getClass().getMethods()) {
        if (method.getParameterCount() > 0 || method.getDeclaringClass() == Object.class) continue;
        if (Set.of("toString", "hashCode", "getOrThrow", "check", "getCheckedCode").contains(method.getName())) continue;
        String name = method.getName().replaceFirst("^(get|is)(?=[A-Z])", "");
        parts.put(name.substring(0, 1).toLowerCase() + name.substring(1), readable(method.invoke(value)));
      }
    }
    return parts;
  }

  private static boolean isSample(Object value) {
    return value.getClass().getName().startsWith("com.acme.sample.") && !(value instanceof Enum);
  }

  private static List<Field> fieldsOf(Object value) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> type = value.getClass(); type.getName().startsWith("com.acme.sample."); type = type.getSuperclass())
      fields.addAll(List.of(type.getDeclaredFields()));
    return fields;
  }

  @SneakyThrows
  private static Object read(Field field, Object value) {
    field.setAccessible(true);
    return field.get(value);
  }
}
