package org.elementwise.compiler.ir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each input is the output of Python's {@code marshal.dumps(constants, 2).hex()}. */
class MarshalConstantReaderTest {
  @Test
  void scalarsAreRead() {
    byte[] bytes =
        HexFormat.of()
            .parseHex(
                "5b050000004e546cfbffffff0000000000000000080067000000000000e03f7502000000c3a9");

    assertThat(MarshalConstantReader.readSequence(bytes).toArray())
        .containsExactly(null, true, Long.MIN_VALUE, 0.5, "é");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "2**63, 5b010000006c0500000000000000000000000800, an int outside the 64-bit range",
    "U+D800, 5b010000007503000000eda080, a surrogate",
    "NaN key, 5b010000007b67000000000000f87f690100000030, an unsupported dict key",
  })
  void unsupportedConstantIsNamed(String description, String hex, String expectedReason) {
    assertThatThrownBy(() -> MarshalConstantReader.readSequence(HexFormat.of().parseHex(hex)))
        .as(description)
        .isInstanceOf(UnsupportedUdfException.class)
        .hasMessageContaining(expectedReason);
  }
}
