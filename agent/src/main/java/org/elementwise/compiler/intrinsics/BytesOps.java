package org.elementwise.compiler.intrinsics;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyBytes;
import org.jspecify.annotations.Nullable;

/** {@linkplain Intrinsic Intrinsics} for {@code bytes}, text encodings and {@code base64}. */
public final class BytesOps {
  private static final String HEX_DIGITS = "0123456789abcdef";

  private BytesOps() {}

  /** Supports UTF-8, ASCII and Latin-1, and the error handlers strict, ignore and replace. */
  @Intrinsic(
      value = "str.encode",
      keywords = {"encoding=", "errors="})
  public static PyBytes encode(String string, @Nullable Object encoding, @Nullable Object errors) {
    Charset charset = toCharset(encoding);
    String errorHandler = Omitted.toString(errors, "strict");
    if (charset.equals(StandardCharsets.UTF_8) || CodePoints.isAscii(string)) {
      return PyBytes.of(string.getBytes(charset));
    }
    int limit = charset.equals(StandardCharsets.US_ASCII) ? 0x80 : 0x100;
    byte[] data = new byte[string.length()];
    int length = 0;
    for (int offset = 0; offset < string.length(); ) {
      int codePoint = string.codePointAt(offset);
      offset += Character.charCount(codePoint);
      if (codePoint < limit || errorHandler.equals("replace")) {
        data[length++] = (byte) (codePoint < limit ? codePoint : '?');
      } else {
        ErrorClass.UNICODE_ENCODE_ERROR.raiseIf(errorHandler.equals("strict"));
        Fallback.require(errorHandler.equals("ignore"));
      }
    }
    return PyBytes.of(Arrays.copyOf(data, length));
  }

  /** {@linkplain Fallback Falls back} to Python for invalid input, unless that is an error. */
  @Intrinsic(
      value = "bytes.decode",
      keywords = {"encoding=", "errors="})
  public static String decode(PyBytes bytes, @Nullable Object encoding, @Nullable Object errors) {
    Charset charset = toCharset(encoding);
    String errorHandler = Omitted.toString(errors, "strict");
    String string = new String(bytes.data(), charset);
    if (string.indexOf('\uFFFD') >= 0 && !Arrays.equals(string.getBytes(charset), bytes.data())) {
      Fallback.require(errorHandler.equals("strict"));
      throw ErrorClass.UNICODE_DECODE_ERROR.getError();
    }
    return string;
  }

  private static Charset toCharset(@Nullable Object encoding) {
    return switch (Omitted.toString(encoding, "utf-8")) {
      case "utf-8", "utf8", "UTF-8", "UTF8", "utf_8" -> StandardCharsets.UTF_8;
      case "ascii", "ASCII" -> StandardCharsets.US_ASCII;
      case "latin-1", "latin1", "iso-8859-1", "ISO-8859-1" -> StandardCharsets.ISO_8859_1;
      default -> throw Fallback.getException();
    };
  }

  @Intrinsic("bytes")
  public static PyBytes copy(PyBytes bytes) {
    return PyBytes.of(bytes.data());
  }

  @Intrinsic(value = "bytes", keywords = "encoding")
  public static PyBytes createFromString(String string, String encoding) {
    return encode(string, encoding, Omitted.VALUE);
  }

  @Intrinsic(value = "str", keywords = "encoding")
  public static String createString(PyBytes bytes, String encoding) {
    return decode(bytes, encoding, Omitted.VALUE);
  }

  @Intrinsic("+")
  public static PyBytes concatenate(PyBytes left, PyBytes right) {
    byte[] data = Arrays.copyOf(left.data(), left.data().length + right.data().length);
    System.arraycopy(right.data(), 0, data, left.data().length, right.data().length);
    return new PyBytes(data, left.isBytearray());
  }

  @Intrinsic("[]")
  public static long getItem(PyBytes bytes, long index) {
    return bytes.data()[SequenceOps.normalizeIndex(index, bytes.data().length)] & 0xFF;
  }

  @Intrinsic("[:]")
  public static PyBytes slice(
      PyBytes bytes, @Nullable Object start, @Nullable Object stop, Void step) {
    int length = bytes.data().length;
    int startIndex = SequenceOps.resolveSliceBound(start, 0, length, 0);
    int stopIndex = Math.max(startIndex, SequenceOps.resolveSliceBound(stop, length, length, 0));
    return new PyBytes(
        Arrays.copyOfRange(bytes.data(), startIndex, stopIndex), bytes.isBytearray());
  }

  @Intrinsic("bytes.hex")
  public static String toHex(PyBytes bytes) {
    byte[] data = bytes.data();
    byte[] digits = new byte[2 * data.length];
    for (int index = 0; index < data.length; index++) {
      digits[2 * index] = (byte) HEX_DIGITS.charAt((data[index] >> 4) & 0xF);
      digits[2 * index + 1] = (byte) HEX_DIGITS.charAt(data[index] & 0xF);
    }
    return new String(digits, StandardCharsets.ISO_8859_1);
  }

  @Intrinsic("base64.b64encode")
  public static PyBytes encodeBase64(PyBytes bytes) {
    return PyBytes.of(Base64.getEncoder().encode(bytes.data()));
  }

  @Intrinsic("base64.urlsafe_b64encode")
  public static PyBytes encodeUrlSafeBase64(PyBytes bytes) {
    return PyBytes.of(Base64.getUrlEncoder().encode(bytes.data()));
  }

  @Intrinsic("base64.b64decode")
  public static PyBytes decodeBase64(@Nullable Object text) {
    return decodeCanonicalBase64(text, Base64.getDecoder(), Base64.getEncoder());
  }

  @Intrinsic("base64.urlsafe_b64decode")
  public static PyBytes decodeUrlSafeBase64(@Nullable Object text) {
    return decodeCanonicalBase64(text, Base64.getUrlDecoder(), Base64.getUrlEncoder());
  }

  /** {@linkplain Fallback Falls back} to Python unless {@code text} is what encoding would give. */
  private static PyBytes decodeCanonicalBase64(
      @Nullable Object text, Base64.Decoder decoder, Base64.Encoder encoder) {
    byte[] encoded =
        text instanceof PyBytes bytes
            ? bytes.data()
            : StringOps.castToString(text).getBytes(StandardCharsets.UTF_8);
    Fallback.require(encoded.length % 4 == 0);
    byte[] decoded = decoder.decode(encoded);
    Fallback.require(Arrays.equals(encoder.encode(decoded), encoded));
    return PyBytes.of(decoded);
  }
}
