"""What can be checked of the test cluster without starting it, and so on every run of the tests."""

from tests.cluster.services import COMPOSE, Cluster


def test_the_cluster_is_given_the_variables_of_the_compose_file(home, tmp_path):
    assert Cluster(home, tmp_path).variables.keys() == COMPOSE["worker"]["environment"].keys()
