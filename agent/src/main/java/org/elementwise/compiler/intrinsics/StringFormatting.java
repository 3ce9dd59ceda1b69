package org.elementwise.compiler.intrinsics;

import static org.elementwise.compiler.intrinsics.FormatScanner.NO_MATCH;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDate;
import org.elementwise.compiler.types.PyDateTime;
import org.elementwise.compiler.types.PyDecimal;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyObject;
import org.elementwise.compiler.types.PyTuple;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} that format a value as a string: {@code str}, f-strings, {@code
 * format} and {@code %}. They support None, numbers, strings, and those {@link PyObject}s that have
 * a text form.
 */
public final class StringFormatting {
  private static final int NO_PRECISION = -1;
  private static final int DEFAULT_FLOAT_PRECISION = 6;

  private StringFormatting() {}

  @Intrinsic({"str", "repr"})
  public static String str(long value) {
    return Long.toString(value);
  }

  @Intrinsic({"str", "repr"})
  public static String str(double value) {
    return FloatRepr.formatShortest(value);
  }

  @Intrinsic("hex")
  public static String hex(long value) {
    return (value < 0 ? "-0x" : "0x") + Long.toHexString(NumberOps.abs(value));
  }

  @Intrinsic("bin")
  public static String bin(long value) {
    return (value < 0 ? "-0b" : "0b") + Long.toBinaryString(NumberOps.abs(value));
  }

  @Intrinsic("str")
  public static String str(@Nullable Object value) {
    return switch (value) {
      case null -> "None";
      case String string -> string;
      case Long longValue -> str(longValue.longValue());
      case Double doubleValue -> str(doubleValue.doubleValue());
      case PyObject object -> object.toStr();
      // toLong falls back to Python for anything but a bool.
      default -> PyNumbers.toLong(value) == 1 ? "True" : "False";
    };
  }

  @Intrinsic("f-string")
  public static String concatenate(@Nullable Object... values) {
    StringBuilder builder = new StringBuilder(32);
    for (Object value : values) {
      StringOps.appendWithinLimit(builder, str(value));
    }
    return builder.toString();
  }

  /**
   * Supports a {@code spec} of the form {@code [[fill]align][+][0][width][,][.precision][type]},
   * where the type is {@code d}, {@code x}, {@code b}, {@code f}, {@code %} or {@code s}. For a
   * date, it is a {@code strftime} format.
   */
  @Intrinsic("format")
  public static String format(@Nullable Object value, String spec) {
    if (spec.isEmpty()) {
      return str(value);
    }
    if (value instanceof PyDate || value instanceof PyDateTime) {
      return DateFormatting.formatDate((PyObject) value, spec);
    }
    FormatScanner scanner = new FormatScanner(spec);
    boolean hasFill = spec.length() > 1 && "<>^".indexOf(spec.charAt(1)) >= 0;
    char fill = hasFill ? scanner.readChar() : ' ';
    char alignment = scanner.consumeAnyOf("<>^");
    boolean hasPlusSign = scanner.tryConsume('+');
    boolean isZeroPadded = scanner.tryConsume('0');
    int width = scanner.readIntOrZero();
    boolean isGrouped = scanner.tryConsume(',');
    int precision = scanner.tryConsume('.') ? scanner.readInt() : NO_PRECISION;
    char type = scanner.consumeAnyOf("dxbf%s");
    Fallback.require(scanner.isAtEnd() && !(isZeroPadded && (alignment != NO_MATCH || isGrouped)));
    if (value instanceof String string) {
      Fallback.require(
          (type == NO_MATCH || type == 's') && !hasPlusSign && !isZeroPadded && !isGrouped);
      String truncated =
          precision == NO_PRECISION || precision > CodePoints.getLength(string)
              ? string
              : string.substring(0, CodePoints.toOffset(string, precision));
      return padString(truncated, alignment == NO_MATCH ? '<' : alignment, fill, width);
    }
    Fallback.require(!isGrouped || (type != 'x' && type != 'b'));
    String number = formatNumber(value, type, precision);
    Fallback.require(!isGrouped || number.chars().noneMatch(Character::isLetter));
    number = isGrouped ? insertThousandsSeparators(number) : number;
    number = hasPlusSign && number.charAt(0) != '-' ? "+" + number : number;
    return isZeroPadded
        ? StringOps.zfill(number, width)
        : padString(number, alignment == NO_MATCH ? '>' : alignment, fill, width);
  }

  @Intrinsic("str.format")
  public static String formatFields(String formatString, @Nullable Object... arguments) {
    return formatFieldsWithKeywords(formatString, DictOps.dict(), arguments);
  }

  /** Evaluates {@code formatString.format(*arguments)}. */
  @Intrinsic("format with sequence")
  public static String formatFieldsWithSequence(String formatString, List<?> arguments) {
    return formatFields(formatString, arguments.toArray());
  }

  /**
   * Supports escaped braces, and replacement fields with an optional index or name and format spec.
   */
  @Intrinsic("format with keywords")
  public static String formatFieldsWithKeywords(
      String formatString, PyDict keywordArguments, @Nullable Object... arguments) {
    StringBuilder builder = new StringBuilder();
    int nextAutomaticIndex = 0;
    boolean hasExplicitIndex = false;
    for (FormatScanner scanner = new FormatScanner(formatString); !scanner.isAtEnd(); ) {
      builder.append(scanner.readUntilAnyOf("{}"));
      char brace = scanner.consumeAnyOf("{}");
      if (brace == NO_MATCH) {
        break;
      } else if (scanner.tryConsume(brace)) {
        builder.append(brace);
        continue;
      }
      Object argument;
      if (scanner.isAtDigit()) {
        hasExplicitIndex = true;
        argument = arguments[scanner.readInt()];
      } else {
        String name = scanner.readUntilAnyOf(":{}");
        Fallback.require(name.isEmpty() || keywordArguments.containsKey(name));
        argument =
            name.isEmpty()
                ? arguments[nextAutomaticIndex++]
                : keywordArguments.getOrDefault(name, null);
      }
      String spec = scanner.tryConsume(':') ? scanner.readUntilAnyOf("{}") : "";
      // Python raises ValueError if automatic and explicit indexes are mixed.
      Fallback.require(
          brace == '{' && scanner.tryConsume('}') && !(hasExplicitIndex && nextAutomaticIndex > 0));
      StringOps.appendWithinLimit(builder, format(argument, spec));
    }
    return builder.toString();
  }

  /**
   * Evaluates {@code formatString % operand}. Supports {@code %%}, {@code %s}, {@code %d} and
   * {@code %f}, the last two with a width and a precision.
   */
  @Intrinsic({"%", "%="})
  public static String formatPrintfStyle(String formatString, @Nullable Object operand) {
    PyTuple arguments =
        operand instanceof PyTuple tuple ? tuple : new PyTuple(new Object[] {operand});
    StringBuilder builder = new StringBuilder();
    int argumentIndex = 0;
    for (FormatScanner scanner = new FormatScanner(formatString); !scanner.isAtEnd(); ) {
      builder.append(scanner.readUntilAnyOf("%"));
      if (!scanner.tryConsume('%')) {
        break;
      }
      String spec = scanner.readUntilAnyOf("sdf%");
      char type = scanner.readChar();
      Fallback.require(spec.chars().allMatch(c -> c == '.' || (c >= '0' && c <= '9')));
      Fallback.require(spec.isEmpty() || type == 'd' || type == 'f');
      String replacement =
          switch (type) {
            case '%' -> "%";
            case 's' -> str(arguments.get(argumentIndex++));
            default -> format(toPrintfOperand(arguments.get(argumentIndex++), type), spec + type);
          };
      StringOps.appendWithinLimit(builder, replacement);
    }
    Fallback.require(argumentIndex == arguments.size());
    return builder.toString();
  }

  /** Converts a number as {@code %d} or {@code %f} does. */
  private static Object toPrintfOperand(@Nullable Object value, char type) {
    if (value instanceof PyDecimal decimal) {
      return type == 'd'
          ? (Object) DecimalOps.truncate(decimal)
          : (Object) DecimalOps.toFloat(decimal);
    }
    Fallback.require(value != null && PyNumbers.isNumber(value));
    return Objects.requireNonNull(value);
  }

  /** Formats {@code value} without padding, thousands separators or a plus sign. */
  private static String formatNumber(@Nullable Object value, char type, int precision) {
    if (value instanceof PyDecimal decimal) {
      Fallback.require(type == 'f' && precision <= PyDecimal.MAX_EXPONENT);
      BigDecimal number = decimal.value();
      BigDecimal rounded =
          precision == NO_PRECISION ? number : number.setScale(precision, RoundingMode.HALF_EVEN);
      return (number.signum() < 0 ? "-" : "") + rounded.abs().toPlainString();
    } else if (type == 'x' || type == 'b') {
      Fallback.require(precision == NO_PRECISION);
      return Long.toString(PyNumbers.toLong(value), type == 'x' ? 16 : 2);
    } else if (type == 'f' || type == '%') {
      double number = PyNumbers.toDouble(value) * (type == '%' ? 100 : 1);
      int decimalPlaces = precision == NO_PRECISION ? DEFAULT_FLOAT_PRECISION : precision;
      long unscaledValue = RoundingOps.scaleAndRound(Math.abs(number), decimalPlaces);
      return formatSign(number)
          + formatFixedPoint(unscaledValue, decimalPlaces)
          + (type == '%' ? "%" : "");
    }
    Fallback.require(type != 's' && precision == NO_PRECISION);
    return value instanceof Double && type == NO_MATCH ? str(value) : str(PyNumbers.toLong(value));
  }

  /** Returns "-" if {@code value} is negative or -0.0, and otherwise the empty string. */
  static String formatSign(double value) {
    return Math.copySign(1, value) < 0 ? "-" : "";
  }

  /** Formats {@code unscaledValue / 10^decimalPlaces}. For 5 and 2, the result is "0.05". */
  static String formatFixedPoint(long unscaledValue, int decimalPlaces) {
    String digits = padString(Long.toString(unscaledValue), '>', '0', decimalPlaces + 1L);
    int pointIndex = digits.length() - decimalPlaces;
    return decimalPlaces == 0
        ? digits
        : digits.substring(0, pointIndex) + "." + digits.substring(pointIndex);
  }

  private static String insertThousandsSeparators(String number) {
    int integerStart = number.charAt(0) == '-' ? 1 : 0;
    int integerEnd = new FormatScanner(number).readUntilAnyOf(".%").length();
    StringBuilder builder = new StringBuilder(number);
    for (int index = integerEnd - 3; index > integerStart; index -= 3) {
      builder.insert(index, ',');
    }
    return builder.toString();
  }

  /**
   * Pads {@code string} with {@code fill} to at least {@code width} characters.
   *
   * @param alignment as in a format spec: {@code <} for left, {@code >} for right, {@code ^} for
   *     centered
   */
  static String padString(String string, char alignment, char fill, long width) {
    int length = CodePoints.getLength(string);
    if (width <= length) {
      return string;
    }
    Fallback.require(width <= Fallback.MAX_STRING_LENGTH);
    int paddingLength = (int) width - length;
    char[] characters = new char[string.length() + paddingLength];
    Arrays.fill(characters, fill);
    int offset = alignment == '<' ? 0 : alignment == '>' ? paddingLength : paddingLength / 2;
    string.getChars(0, string.length(), characters, offset);
    return new String(characters);
  }
}
