package org.elementwise.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FallbackBackoffTest {
  private final FallbackBackoff backoff = new FallbackBackoff();

  @ParameterizedTest
  @CsvSource({"63, 63, false", "64, 16, false", "64, 17, true", "1000, 250, false"})
  void rateIsExceededAboveOneQuarterOfAtLeast64Rows(
      int rowCount, int fallbackCount, boolean expected) {
    assertThat(backoff.exceedsFallbackRate(rowCount, fallbackCount)).isEqualTo(expected);
  }

  @Test
  void sampleAccumulatesAcrossSmallBatches() {
    for (int batchIndex = 0; batchIndex < 63; batchIndex++) {
      assertThat(backoff.exceedsFallbackRate(1, 1)).isFalse();
      backoff.recordSample(1, 1);
    }
    assertThat(backoff.exceedsFallbackRate(1, 1)).isTrue();
  }

  @Test
  void fullSampleIsDiscardedSoThatOldRowsDoNotHideNewFallbacks() {
    backoff.recordSample(4096, 0);
    assertThat(backoff.exceedsFallbackRate(100, 100)).isFalse();
    backoff.recordSample(1, 0);
    assertThat(backoff.exceedsFallbackRate(100, 100)).isTrue();
  }

  @Test
  void startingBackoffDiscardsSample() {
    backoff.recordSample(100, 100);
    backoff.startBackoff();
    assertThat(backoff.exceedsFallbackRate(1, 1)).isFalse();
  }

  @Test
  void eachBackoffPeriodIsTwiceAsLong() {
    assertThat(countBackoffRows()).isZero();
    for (int expectedRowCount : new int[] {8192, 16384, 32768}) {
      backoff.startBackoff();
      assertThat(countBackoffRows()).isEqualTo(expectedRowCount);
    }
  }

  @Test
  void batchLongerThanBackoffPeriodDoesNotShortenNextPeriod() {
    backoff.startBackoff();
    assertThat(backoff.consumeBackoff(1_000_000)).isTrue();
    assertThat(backoff.consumeBackoff(1)).isFalse();
    backoff.startBackoff();
    assertThat(countBackoffRows()).isEqualTo(16384);
  }

  private int countBackoffRows() {
    int rowCount = 0;
    while (backoff.consumeBackoff(1)) {
      rowCount++;
    }
    return rowCount;
  }
}
