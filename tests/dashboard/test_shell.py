from tests.dashboard.reading import words


def test_a_newcomer_is_told_how_to_start(open_page):
    assert "Start with your ratings" in words(open_page("home"))


def test_home_opens_with_a_study(open_page, study):
    assert open_page("home").sidebar.selectbox[0].value == "trial"
