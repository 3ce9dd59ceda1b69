package org.elementwise.compiler.intrinsics;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.jspecify.annotations.Nullable;

/** The {@linkplain Intrinsic intrinsic} for {@code json.loads}, on the Jackson that Spark ships. */
public final class JsonDecoder {
  /**
   * A deeper document {@linkplain Fallback falls back} to Python, whose limit depends on its stack.
   */
  static final int MAX_DEPTH = 100;

  private static final int ESCAPE_LENGTH = 6;

  private JsonDecoder() {}

  /** Loaded on first use, so that other UDFs do not initialize Jackson. */
  private static final class FactoryHolder {
    static final JsonFactory FACTORY =
        JsonFactory.builder().disable(JsonFactory.Feature.INTERN_FIELD_NAMES).build();
  }

  @Intrinsic("json.loads")
  public static @Nullable Object parseDocument(ExecutionBudget budget, String document) {
    budget.chargeCost(document.length());
    requireAsciiEscapes(document);
    try (JsonParser parser = FactoryHolder.FACTORY.createParser(document)) {
      Object value = readValue(budget, parser, parser.nextToken(), 0);
      ErrorClass.JSON_DECODE_ERROR.raiseIf(parser.nextToken() != null);
      return value;
    } catch (JsonParseException _) {
      // Python accepts these two extensions, which Jackson would only accept along with others.
      Fallback.require(!document.contains("NaN") && !document.contains("Infinity"));
      throw ErrorClass.JSON_DECODE_ERROR.getError();
    } catch (IOException _) {
      throw Fallback.getException(); // One of Jackson's limits.
    }
  }

  private static @Nullable Object readValue(
      ExecutionBudget budget, JsonParser parser, @Nullable JsonToken token, int depth)
      throws IOException {
    if (token == null) {
      throw ErrorClass.JSON_DECODE_ERROR.getError();
    }
    Fallback.require(depth < MAX_DEPTH);
    budget.chargeCost(4 * ExecutionBudget.ITEM_COST);
    return switch (token) {
      case START_OBJECT -> {
        PyDict dict = DictOps.dict();
        for (String key; (key = parser.nextFieldName()) != null; ) {
          dict.put(
              requirePairedSurrogates(key),
              readValue(budget, parser, parser.nextToken(), depth + 1));
        }
        yield dict;
      }
      case START_ARRAY -> {
        ArrayList<@Nullable Object> list = new ArrayList<>();
        for (JsonToken itemToken; (itemToken = parser.nextToken()) != JsonToken.END_ARRAY; ) {
          SequenceOps.append(list, readValue(budget, parser, itemToken, depth + 1));
        }
        yield list;
      }
      case VALUE_STRING -> requirePairedSurrogates(parser.getText());
      case VALUE_NUMBER_INT -> {
        Fallback.require(parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER);
        yield parser.getLongValue();
      }
      case VALUE_NUMBER_FLOAT -> NumberParsing.parseFloat(parser.getText());
      case VALUE_TRUE, VALUE_FALSE -> token == JsonToken.VALUE_TRUE;
      case VALUE_NULL -> null;
      default -> throw Fallback.getException();
    };
  }

  /**
   * Jackson reads only the low byte of each digit of a Unicode escape, and so accepts some letters.
   */
  private static void requireAsciiEscapes(String document) {
    for (int offset = document.indexOf("\\u");
        offset >= 0;
        offset = document.indexOf("\\u", offset + 1)) {
      Fallback.require(
          CodePoints.isAscii(
              document.substring(offset, Math.min(offset + ESCAPE_LENGTH, document.length()))));
    }
  }

  /** An escape in a document can produce a lone surrogate. */
  private static String requirePairedSurrogates(String string) {
    for (int offset = 0; offset < string.length(); ) {
      int codePoint = string.codePointAt(offset);
      Fallback.require(codePoint < Character.MIN_SURROGATE || codePoint > Character.MAX_SURROGATE);
      offset += Character.charCount(codePoint);
    }
    return string;
  }
}
