from motorium.ingestion.rate_limiter import MessageAgeFilter, RateLimiter


def test_delayed_messages_and_messages_after_suspension_are_rejected():
    age_filter = MessageAgeFilter(now=0.0)
    age_filter.record_tick(0.5)
    assert age_filter.accept_message(age_s=0.1)
    assert not age_filter.accept_message(age_s=0.6)
    assert not age_filter.accept_message(age_s=0.1)
    for now, is_accepted in [(3.0, False), (3.1, False), (3.3, True)]:
        age_filter.record_tick(now)
        assert age_filter.accept_message(age_s=0.0) == is_accepted


def test_rate_limiter_caps_flood_and_passes_fast_tracker():
    for rate_hz, cpu_s, expected in [
        (1000, 0, 11 * 250),
        (1000, 0.003, 11 * 100),
        (120, 0.001, 1200),
    ]:
        limiter, passed_count = RateLimiter(), 0
        for frame in range(10 * rate_hz):
            if limiter.refill_tokens(frame / rate_hz) >= 1:
                limiter.consume_tokens(1, cpu_s)
                passed_count += 1
        assert abs(passed_count - expected) <= 1
